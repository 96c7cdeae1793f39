# Tests that need a JVM. scripts/jtreg runs them; lib/ starts the JVMs that they compare.
requiredVersion=7+1
