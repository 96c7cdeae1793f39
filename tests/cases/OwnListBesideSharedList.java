// expect: offload
// An item fills a list of its own from a loop over a shared list whose elements are all of one class.
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

public class OwnListBesideSharedList {
    public static void main(String[] args) {
        List<Integer> weights = List.of(300, 500, 700);
        System.out.println(IntStream.range(0, 2500).parallel().mapToLong(i -> {
            long total = 0;
            for (int weight : weights) total += weight * i;
            List<Integer> own = new ArrayList<>();
            own.add(7);
            own.add(i);
            return total + own.get(i & 1);
        }).sum());
    }
}
