from wrtest_cli.cli.main import run

run()
