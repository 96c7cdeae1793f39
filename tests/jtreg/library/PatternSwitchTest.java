/*
 * @test
 * @summary Switches on patterns run on a device
 * @library /lib
 * @build sunda.test.* jtreg.* Rows
 * @run main PatternSwitchTest
 */
import jtreg.SkippedException;

public class PatternSwitchTest {
    public static void main(String[] args) throws Exception {
        if (!Rows.checkText("Patterns", 21)) throw new SkippedException("there is no JDK 21 or later");
    }
}
