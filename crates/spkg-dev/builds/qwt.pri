# Qwt reads this file through QWT_LOCAL_PRI. To save time, it leaves only the core of the library.
QWT_CONFIG -= QwtPlot QwtPolar QwtWidgets QwtSvg QwtOpenGL
QMAKE_CXXFLAGS_RELEASE = -O0
contains(_PRO_FILE_PWD_, ".*/spack-src/(examples|playground|tests)/.*"): requires(false)
