package neverslower;

import java.util.stream.IntStream;

/** Usage: TinyStreams STREAMS ITEMS. */
public final class TinyStreams {
    private TinyStreams() {}

    private static int sumOfMultiples(int factor, int items) {
        return IntStream.range(1, items + 1).parallel().map(i -> i * factor).sum();
    }

    public static void main(String[] args) {
        int streams = Integer.parseInt(args[0]);
        int items = Integer.parseInt(args[1]);
        long total = 0;
        for (int stream = 0; stream < streams; stream++) total += sumOfMultiples(stream & 1023, items);
        System.out.println(total);
    }
}
