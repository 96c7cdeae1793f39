/*
 * @test
 * @summary Parallel streams that were written in Kotlin run on a device; needs Debian's kotlin package
 * @library /lib
 * @build sunda.test.* jtreg.*
 * @run main KotlinTest
 */
import java.nio.file.Files;
import java.nio.file.Path;
import jtreg.SkippedException;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Output;
import sunda.test.Run;

public class KotlinTest {
    private static final Path COMPILER = Path.of("/usr/bin/kotlinc");

    public static void main(String[] args) throws Exception {
        if (!Files.isExecutable(COMPILER)) throw new SkippedException("there is no " + COMPILER);
        String source = Path.of(System.getProperty("test.src"), "Particles.kt").toString();
        String classes = Path.of("particles").toAbsolutePath().toString();
        Output.of(COMPILER.toString(), "-jvm-target", "1.8", "-d", classes, source).assertSuccess();
        for (Run run : Launch.of("ParticlesKt").classPath(classes, "/usr/share/java/kotlin-stdlib.jar").compareOnEachDevice()) {
            Check.equal(3, run.assertEachSiteOffloaded().sites().size(), "sites");
        }
    }
}
