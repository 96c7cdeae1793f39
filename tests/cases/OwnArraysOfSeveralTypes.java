// expect: offload
// What an item stores into its own Object[] is not taken for an element of a narrower array, unless it really is one.
import java.util.stream.IntStream;

public class OwnArraysOfSeveralTypes {
    static final class Box {
        final int[] values;

        Box(int value) { values = new int[] {value}; }
    }

    static final class Numbers {
        final int first = 0x7654_3211;
        final int second;

        Numbers(int second) { this.second = second; }
    }

    public static void main(String[] args) {
        Box[] boxes = new Box[64];
        Object[] hiddenBoxes = new Object[64];
        Object[] others = new Object[64];
        for (int i = 0; i < 64; i++) {
            boxes[i] = new Box(i);
            hiddenBoxes[i] = new Box(1000 * i);
            others[i] = new Numbers(-i);
        }
        System.out.println(IntStream.range(0, 20_000).parallel().map(i -> {
            Box[] narrow = new Box[2 + i % 3];
            Object[] wide = new Object[2 + i % 5];
            narrow[0] = boxes[i % 64];
            Object[] either = i % 2 == 0 ? narrow : wide;
            either[i % 4 / 2] = (i % 2 == 0 ? hiddenBoxes : others)[i % 61];
            return narrow[i / 4 % 2] == null ? -1 : narrow[i / 4 % 2].values[0];
        }).sum());
    }
}
