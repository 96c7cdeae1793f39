/*
 * @test
 * @summary The harness fails a test whose output differs or whose work stayed on the JVM
 * @library /lib
 * @build sunda.test.*
 * @run main HarnessTest
 */
import java.nio.file.Files;
import java.nio.file.Path;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Output;
import sunda.test.Run;

public class HarnessTest {
    interface Assertion {
        void run() throws Exception;
    }

    static class Echo {
        public static void main(String[] args) {
            for (String line : args) System.out.println(line);
        }
    }

    static void fails(String complaint, Assertion assertion) throws Exception {
        try {
            assertion.run();
        } catch (AssertionError e) {
            Check.contains(e.getMessage(), complaint);
            return;
        }
        throw new AssertionError("passed, instead of saying: " + complaint);
    }

    public static void main(String[] args) throws Exception {
        Output stock = Launch.of(Echo.class, "one", "two").stock().assertSuccess();
        stock.assertPrintedAs(new Output(0, "one\ntwo\n", ""), "cpu");
        fails("output line 2", () -> new Output(0, "one\n2\n", "").assertPrintedAs(stock, "cpu"));
        fails("cpu, output", () -> new Output(0, "one\n", "").assertPrintedAs(stock, "cpu"));
        fails("exit code 134", () -> new Output(134, "", "").assertSuccess());

        Run run = new Run("cpu", stock, Files.writeString(Path.of("report.json"), """
            {"sites": [{"site": "A.java:1", "items": {"device": 100000, "resumed": 1, "jvm": 0}, "declined": null},
                       {"site": "A.java:2", "items": {"device": 0, "resumed": 0, "jvm": 9}, "declined": "why"}]}"""));
        run.items().assertExactly(100_000, 1, 9).assertOffloaded().assertSomeResumed();
        Check.equal("why", run.siteNamed("A.java:2").declined(), "reason");
        fails("A.java:2", run::assertEachSiteOffloaded);
        fails("all items on the JVM", () -> run.siteNamed("A.java:1").items().assertNotOffloaded());
        fails("no site HarnessTest.java:", () -> run.site("absent")); // site: absent

        Run empty = new Run("cpu", stock, Files.writeString(Path.of("empty.json"), "{\"sites\": []}"));
        fails("no sites", empty::assertEachSiteOffloaded);
        fails("finish on a device", () -> empty.items().assertOffloaded());
    }
}
