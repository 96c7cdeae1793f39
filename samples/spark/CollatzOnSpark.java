import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceInformation;
import sunda.Sunda;

/**
 * Usage: CollatzOnSpark cuda|hsa NUMBERS PARTITIONS. Adds up the lengths of Collatz sequences, each partition on the GPU that
 * Spark has assigned to its task.
 */
public final class CollatzOnSpark {
    private CollatzOnSpark() {}

    private record Part(long process, String device, int numbers, long steps) implements Serializable {}

    private static long steps(long start) {
        long steps = 0;
        for (long n = start; n != 1; steps++) {
            n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
        }
        return steps;
    }

    /** Spark's address of a GPU is its number on that machine, and so is Sunda's. */
    private static String assignedDevice(String kind) {
        ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
        if (gpus == null) throw new IllegalStateException("this task has no GPU: set spark.task.resource.gpu.amount");
        return kind + ":" + gpus.addresses()[0];
    }

    private static Part addUp(Iterator<Long> rows, String device) {
        // A device needs an array or a list, not an iterator.
        LongStream.Builder builder = LongStream.builder();
        rows.forEachRemaining(builder::add);
        long[] numbers = builder.build().toArray();

        long[] total = new long[1];
        Sunda.runOn(device, () -> total[0] = Arrays.stream(numbers).parallel().map(CollatzOnSpark::steps).sum());
        return new Part(ProcessHandle.current().pid(), device, numbers.length, total[0]);
    }

    public static void main(String[] arguments) {
        String kind = arguments[0];
        List<Long> numbers = LongStream.rangeClosed(1, Long.parseLong(arguments[1])).boxed().toList();
        try (JavaSparkContext spark = new JavaSparkContext()) {
            JavaRDD<Long> rows = spark.parallelize(numbers, Integer.parseInt(arguments[2]));
            List<Part> parts = rows.mapPartitions(partition -> List.of(addUp(partition, assignedDevice(kind))).iterator()).collect();
            for (Part part : parts) {
                System.out.println("executor " + part.process() + " gave " + part.device() + " " + part.numbers() + " numbers");
            }
            System.out.println("steps with Sunda: " + parts.stream().mapToLong(Part::steps).sum());
            System.out.println("steps with Spark alone: " + rows.map(CollatzOnSpark::steps).reduce(Long::sum));
        }
    }
}
