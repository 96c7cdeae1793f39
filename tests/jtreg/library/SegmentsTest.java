/*
 * @test
 * @summary Memory segments run on a device, and cannot be freed under it
 * @library /lib
 * @build sunda.test.* jtreg.* Rows
 * @run main SegmentsTest
 */
import java.nio.file.Files;
import java.nio.file.Path;
import jtreg.SkippedException;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;

/** The program is a text file because neither JDK 17 nor the linters can read it. */
public class SegmentsTest {
    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            if (Rows.featureOf(jdk) < 25) continue;
            Path folder = Files.createTempDirectory(Path.of(""), "segments").toAbsolutePath();
            Path source = Files.copy(Path.of(System.getProperty("test.src"), "Segments.java.txt"), folder.resolve("Segments.java"));
            Output.of(jdk.resolve("bin/javac").toString(), "-cp", System.getProperty("test.class.path"), source.toString()).assertSuccess();
            Rows.check(source, Launch.of("Segments").classPath(folder.toString()).jdk(jdk).compareOnEachDevice(), jdk);
            return;
        }
        throw new SkippedException("there is no JDK 25");
    }
}
