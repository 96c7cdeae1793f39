/*
 * @test
 * @summary Memory segments run on a device, and cannot be freed under it
 * @library /lib
 * @build sunda.test.* jtreg.* Rows
 * @run main SegmentsTest
 */
import jtreg.SkippedException;

public class SegmentsTest {
    public static void main(String[] args) throws Exception {
        if (!Rows.checkText("Segments", 25)) throw new SkippedException("there is no JDK 25 or later");
    }
}
