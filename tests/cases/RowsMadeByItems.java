// expect: offload
// An item fills the row that it has just stored, also when it leaves the device in between.
import java.util.Arrays;
import java.util.stream.IntStream;

public class RowsMadeByItems {
    static final class Particle {
        double[] position;
        double[] velocity;
    }

    public static void main(String[] args) {
        int n = 5000;
        double[][] rows = new double[n][];
        IntStream.range(0, n).parallel().forEach(i -> {
            rows[i] = new double[8 + i % 30];
            for (int j = 0; j < rows[i].length; j++) rows[i][j] = i * j;
            if (i == 77) rows[i][0] = System.nanoTime() == 0 ? 4 : 5;
            rows[i][1]++;
        });
        System.out.println(Arrays.deepHashCode(rows));

        Particle[] particles = new Particle[n];
        Arrays.setAll(particles, i -> new Particle());
        Arrays.stream(particles).parallel().forEach(p -> {
            p.position = new double[] {1, 2, 3};
            p.velocity = p.position.clone();
            for (int k = 0; k < 3; k++) p.position[k] += 0.5 * p.velocity[2 - k];
        });
        System.out.println(Arrays.toString(particles[9].position) + Arrays.toString(particles[n - 1].velocity));
    }
}
