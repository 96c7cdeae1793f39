package neverslower;

import java.util.stream.IntStream;

/** Usage: LongCall PENDULUMS. One stream call, which counts the driven pendulums that end up swinging to the right. */
public final class LongCall {
    private static final int STEPS = 20_000;

    private LongCall() {}

    private static boolean endsOnTheRight(double start) {
        double angle = start;
        double speed = 0;
        for (int step = 0; step < STEPS; step++) {
            double drive = (step & 512) == 0 ? 0.3 : -0.3;
            speed += 0.01 * (drive - 0.05 * speed - angle / (1 + angle * angle / 6));
            angle += 0.01 * speed;
        }
        return speed > 0;
    }

    public static void main(String[] args) {
        int pendulums = Integer.parseInt(args[0]);
        System.out.println(IntStream.range(0, pendulums).parallel().filter(i -> endsOnTheRight(3.0 * i / pendulums)).count());
    }
}
