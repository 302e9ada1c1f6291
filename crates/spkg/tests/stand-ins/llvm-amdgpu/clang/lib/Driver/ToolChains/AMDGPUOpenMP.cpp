  StringRef libpath = Args.MakeArgString(C.getDriver().Dir + "/../lib");
