// expect: offload
// Neighbouring items add to one floating cell, as k-means does. One of the JDK's leaves owns each cell, so its bits are steady.
import java.util.Arrays;
import java.util.stream.IntStream;

public class FloatingSumsInOrder {
    static final class Cluster {
        float weight;
    }

    public static void main(String[] args) {
        int n = 1 << 16, group = 256, k = n / group * 4;
        double[] proximity = new double[n], distortions = new double[k];
        int[] size = new int[k];
        Cluster[] clusters = new Cluster[k];
        Arrays.setAll(clusters, c -> new Cluster());
        for (int round = 0; round < 3; round++) {
            System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> {
                int cluster = i / group * 4 + (i * 0x9E3779B1 >>> 30);
                double distance = Math.sqrt(i) * (i % 7 == 0 ? 1e9 : 1e-3);
                proximity[i] = distance;
                size[cluster]++;
                distortions[cluster] += distance;
                if (i % 3 == 0) distortions[cluster ^ 1] -= distance / 3;
                clusters[cluster].weight += 1f / (i % 89 + 1);
                return distance;
            }).sum());
        }
        System.out.println(Arrays.deepHashCode(new Object[] {proximity, distortions, size}) + " "
                + Arrays.stream(clusters).map(cluster -> cluster.weight).toList().hashCode());
    }
}
