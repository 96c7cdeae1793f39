import java.util.regex.Pattern;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Machine;
import sunda.test.Output;

/*
 * @test
 * @summary With no report, tiny streams are let by unseen. They give the same results, and a long call after them is still seen.
 * @library /lib
 * @build sunda.test.*
 * @run main BurstsTest
 */
public class BurstsTest {
    static class Program {
        static long collatz(int limit) {
            long steps = 0;
            for (int start = 1; start < limit; start++) {
                for (long n = start; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) steps++;
            }
            return steps;
        }

        public static void main(String[] args) throws InterruptedException {
            Thread.sleep(5000); // A younger process could not afford to compile.
            long total = 0;
            for (int call = 0; call < 200_000; call++) total += IntStream.range(0, 1 + call % 3).parallel().map(i -> i + 1).sum();
            int items = 8000 * Runtime.getRuntime().availableProcessors();
            System.out.println(total + " " + IntStream.range(0, items).parallel().mapToLong(i -> collatz(3000 + i % 1000)).sum());
        }
    }

    public static void main(String[] args) throws Exception {
        String java = Machine.jdk().resolve("bin/java").toString();
        String classes = System.getProperty("test.class.path");
        String agent = "-agentpath:" + Machine.agent() + "=GPUOffloadDevice=cpu,GPUOffloadCache=off,+TraceGPUOffload";
        Output stock = Output.of(java, "-cp", classes, Program.class.getName()).assertSuccess();
        Output output = Output.of(java, agent, "-cp", classes, Program.class.getName()).assertSuccess();
        output.assertPrintedAs(stock, "cpu");
        Check.that(Pattern.compile("BurstsTest.java:29: [1-9]\\d* items finished on cpu").matcher(output.stderr()).find(), output.stderr());
    }
}
