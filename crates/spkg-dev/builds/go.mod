// Stands in for go-md2man's own file, so that its one dependency comes from Debian, not the network.
module github.com/cpuguy83/go-md2man/v2

go 1.11

require github.com/russross/blackfriday/v2 v2.1.0

replace github.com/russross/blackfriday/v2 => /usr/share/gocode/src/github.com/russross/blackfriday/v2
