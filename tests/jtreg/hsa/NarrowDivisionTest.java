/*
 * @test
 * @summary Division is exact also where the operands are known to fit a float
 * @library /lib
 * @build sunda.test.* Simulator
 * @run main NarrowDivisionTest
 */

import java.util.stream.IntStream;

public class NarrowDivisionTest {
    static class Program {
        static long quotients(int a, int b) {
            int small = (b & 0xff) + 1;
            long digest = (a & 0xffffff) / small;
            digest = digest * 31 + (a & 0xffffff) % small;
            digest = digest * 31 + (a & 0x7fffff) / small;
            digest = digest * 31 + (a << 8 >> 8) % small;
            digest = digest * 31 + (a & 0xffffffL) / ((b & 0xfffL) + 1);
            digest = digest * 31 + (short) (a << 15) / (byte) (b | 1);
            return digest * 31 + ((long) (a << 31)) / (b | 1);
        }

        public static void main(String[] arguments) {
            System.out.println(IntStream.range(0, 1 << 17).parallel().mapToLong(i -> quotients(~(i >> 9), (i & 511) - 256) * i).sum());
        }
    }

    public static void main(String[] arguments) throws Exception {
        Simulator.launch("apu", Program.class).compareOn("hsa").assertEachSiteOffloaded();
    }
}
