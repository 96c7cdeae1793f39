import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Items are resumed side by side, across collections and after exceptions
 * @library /lib
 * @build sunda.test.*
 * @run main OverlapTest
 */
public class OverlapTest {
    private static final int ITEMS = 300_000;
    private static final int ROUNDS = 6;
    private static final int EVERY = 1500;

    static final class Account {
        long balance;
        int divisor;
        int visits;
        String remark;
    }

    static class Program {
        public static void main(String[] args) {
            Account[] accounts = new Account[ITEMS];
            for (int i = 0; i < ITEMS; i++) {
                accounts[i] = new Account();
                accounts[i].divisor = i % EVERY;
            }
            for (int round = 0; round < ROUNDS; round++) {
                System.out.println(settle(accounts, round == 3));
                // A walk that was kept must notice this.
                accounts[ITEMS - 1 - round] = new Account();
                accounts[ITEMS - 1 - round].divisor = 7;
            }
            System.out.println(Arrays.stream(accounts).mapToLong(a -> a.visits + a.balance + String.valueOf(a.remark).hashCode()).sum());
            failLate(accounts);
            waitForEachOther();
        }

        static long settle(Account[] accounts, boolean collects) {
            return Arrays.stream(accounts).parallel().mapToLong(account -> {
                account.visits++; // site: settle
                try {
                    account.balance += 1000 / account.divisor;
                } catch (ArithmeticException e) {
                    account.remark = String.format("%s, visit %d", account.remark, account.visits);
                    if (collects && account == accounts[0]) System.gc();
                    return account.remark.length();
                }
                return account.balance;
            }).sum();
        }

        static void failLate(Account[] accounts) {
            for (int round = 0; round < ROUNDS; round++) {
                int failing = round < ROUNDS - 2 ? -1 : EVERY;
                try {
                    IntStream.range(0, ITEMS).parallel().forEach(i -> {
                        accounts[i].visits++;
                        if (i % EVERY == 0 && String.format("%d", i).equals(Integer.toString(failing))) throw new IllegalStateException();
                    });
                } catch (IllegalStateException e) {
                    System.out.println("thrown in round " + round);
                }
            }
        }

        /** The first leaf blocks until the last has been resumed. */
        static void waitForEachOther() {
            CountDownLatch last = new CountDownLatch(1);
            System.out.println(IntStream.range(0, 6400).parallel().map(i -> i % 100 != 0 ? 0 : meet(last, i)).sum()); // site: meet
        }

        static synchronized void open(CountDownLatch latch) {
            latch.countDown();
        }

        static int meet(CountDownLatch last, int i) {
            try {
                if (String.format("%d", i).equals("6300")) open(last);
                return i > 0 || last.await(20, TimeUnit.SECONDS) ? 1 : 0;
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String collector : new String[] {"-XX:+UseG1GC", "-XX:+UseSerialGC"}) {
            Launch launch = Launch.of(Program.class).flags(collector, "-Xmx512m", "-XX:ActiveProcessorCount=8");
            Run run = launch.on("cpu:mirrored");
            if (!run.output().stdout().equals(launch.stock().stdout())) throw new AssertionError("differs: " + run.output());
            long resumed = ROUNDS * (ITEMS / EVERY);
            run.site("settle").items().assertExactly(ROUNDS * ITEMS - resumed, resumed, 0);
            run.site("meet").items().assertSomeResumed();
        }
    }
}
