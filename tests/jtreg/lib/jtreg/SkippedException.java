package jtreg;

/** Ends a test that cannot run on this machine. jtreg knows the class by its name, and says so in the test's status. */
@SuppressWarnings("serial")
public final class SkippedException extends RuntimeException {
    public SkippedException(String why) {
        super(why);
    }
}
