"""The command line. Commands import the numerical code only when they run, so that --help is quick."""
