import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

/*
 * @test
 * @summary sunda.jar places streams and reads their statistics, and does no harm without the agent. Named devices share a call.
 * @library /lib
 * @build sunda.test.*
 * @run main ApiTest
 */
public class ApiTest {
    static class Shared {
        public static void main(String[] args) {
            int[] visits = new int[9001];
            int last = IntStream.range(0, 9001).parallel().map(i -> i + visits[i]++).reduce((a, b) -> b).orElseThrow(); // site: all
            System.out.println(last + " " + IntStream.of(visits).allMatch(count -> count == 1));
        }
    }

    private static void severalDevices() throws Exception {
        Run run = Launch.of(Shared.class).compareOn("cpu+cpu:mirrored");
        run.site("all").items().assertExactly(9001, 0, 0);
        Check.equal(1L, run.site("all").calls(), "calls");
        Check.equal("{\"cpu\":4500,\"cpu:mirrored\":4501}", run.site("all").json().get("devices").toString(), "devices");
    }

    private static Launch compileUser() throws IOException {
        String jar = Machine.agent().resolveSibling("sunda.jar").toString();
        String classes = Files.createTempDirectory(Path.of(""), "classes").toAbsolutePath().toString();
        String source = Path.of(System.getProperty("test.src"), "api", "ApiUser.java").toString();
        Check.equal(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", jar, "-d", classes, source), "javac");
        return Launch.of("ApiUser").classPath(jar, classes).switches("GPUOffloadPolicy=adaptive");
    }

    public static void main(String[] args) throws Exception {
        severalDevices();
        Launch launch = compileUser();
        Run run = launch.compareOn("cpu:mirrored");
        Check.equal("false []\n", launch.stock().stderr(), "without the agent");
        Check.equal("""
                there is no device tpu among [cpu:mirrored, cpu]
                true [cpu:mirrored, cpu]
                4 1250 2750 false
                1 1000 0 false
                1 0 1000 true
                """, run.output().stderr(), "with the agent");
        Check.equal("{\"cpu\":1000,\"cpu:mirrored\":250}", run.sites().get(0).json().get("devices").toString(), "devices");
    }
}
