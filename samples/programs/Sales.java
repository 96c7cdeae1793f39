package programs;

import static java.util.stream.Collectors.averagingInt;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.summingDouble;
import static java.util.stream.Collectors.toMap;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.Month;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** An ordinary sales report: nine queries over a list of records. */
final class Sales extends Job {
    private static final int FIRST_DAY = 19_000;

    enum Status { OPEN, SHIPPED, RETURNED, CANCELLED }

    record Customer(int id, String name, String country) {}

    record Order(long id, Customer customer, String product, LocalDate date, Status status, int quantity, double price, BigDecimal fee) {
        double total() {
            return quantity * price;
        }
    }

    private final List<Order> orders = new ArrayList<>();
    private final String[] reports = new String[8];

    @Override
    void prepare() {
        int count = size(200_000, 4_000_000);
        Random random = new Random(1);
        String[] countries = {"DE", "FR", "US", "GB", "JP", "BR", "IN", "CA", "ES", "IT", "NL", "SE"};
        String[] products = new String[2000];
        Arrays.setAll(products, i -> "P" + i);
        Customer[] customers = new Customer[count / 40];
        Arrays.setAll(customers, i -> new Customer(i, "Customer " + i, countries[random.nextInt(countries.length)]));
        for (int i = 0; i < count; i++) {
            orders.add(new Order(i, customers[random.nextInt(customers.length)], products[random.nextInt(products.length)],
                    LocalDate.ofEpochDay(FIRST_DAY + random.nextInt(1000)),
                    random.nextInt(10) < 6 ? Status.SHIPPED : Status.values()[random.nextInt(4)],
                    1 + random.nextInt(20), random.nextInt(50_000) / 100.0, BigDecimal.valueOf(random.nextInt(1000), 2)));
        }
    }

    private String report(LocalDate from) {
        double revenue = orders.parallelStream().filter(o -> o.status() == Status.SHIPPED && !o.date().isBefore(from))
                .mapToDouble(Order::total).sum();
        Map<String, Double> byCountry = orders.parallelStream().filter(o -> o.status() != Status.CANCELLED)
                .collect(groupingBy(o -> o.customer().country(), summingDouble(Order::total)));
        Map<Month, Double> byMonth = orders.parallelStream().collect(groupingBy(o -> o.date().getMonth(), averagingInt(Order::quantity)));
        List<Long> top = orders.parallelStream().filter(o -> o.quantity() > 18)
                .sorted(Comparator.comparingDouble(Order::total).reversed().thenComparingLong(Order::id)).limit(10).map(Order::id).toList();
        long returners = orders.parallelStream().filter(o -> o.status() == Status.RETURNED).map(Order::customer).distinct().count();
        Map<String, Integer> units = orders.parallelStream().collect(toMap(Order::product, Order::quantity, Integer::sum));
        BigDecimal fees = orders.parallelStream().map(Order::fee).reduce(BigDecimal.ZERO, BigDecimal::add);
        long weekend = orders.parallelStream().filter(o -> o.product().startsWith("P1") && o.date().getDayOfWeek().getValue() > 5).count();
        Map<Boolean, Long> large = orders.parallelStream().collect(partitioningBy(o -> o.total() > 5000, counting()));
        return List.of(revenue, new TreeMap<>(byCountry), new TreeMap<>(byMonth), top, returners, new TreeMap<>(units), fees, weekend,
                large).toString();
    }

    @Override
    void run() {
        for (int i = 0; i < reports.length; i++) reports[i] = report(LocalDate.ofEpochDay(FIRST_DAY + 30 * i));
    }

    /** A double's text tells it from every other double. */
    @Override
    void describe(Digest digest) {
        for (String report : reports) digest.add(report.chars().toArray());
    }
}
