import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Runs the programs named as arguments one after another, and marks where the output of each begins and ends. */
final class Driver {
    private static final int TIMED_OUT = 124;

    private Driver() {}

    private static void inBackground(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    /** A limit on the whole JVM would blame whichever program was running when it was reached. */
    private static void watch(Semaphore ended, long millis) {
        try {
            while (ended.tryAcquire(millis, TimeUnit.MILLISECONDS)) continue;
            Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream).forEach(System.err::println);
            Runtime.getRuntime().halt(TIMED_OUT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void collectEvery(int millis) {
        try {
            while (true) {
                Thread.sleep(millis);
                System.gc();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public static void main(String[] programs) throws ReflectiveOperationException {
        Integer pause = Integer.getInteger("fuzz.collect");
        if (pause != null) inBackground(() -> collectEvery(pause));
        Semaphore ended = new Semaphore(0);
        inBackground(() -> watch(ended, Long.getLong("fuzz.limit", Long.MAX_VALUE)));
        for (String program : programs) {
            System.out.println("BEGIN " + program);
            try {
                Class.forName(program).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (InvocationTargetException e) {
                System.out.println("UNCAUGHT " + (e.getCause() instanceof CompletionException c ? c.getCause() : e.getCause()));
                e.getCause().printStackTrace();
            }
            System.out.println("END " + program);
            ended.release();
        }
    }
}
