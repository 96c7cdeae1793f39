import java.lang.reflect.InvocationTargetException;

/** Runs the programs named as arguments one after another, and marks where the output of each begins and ends. */
final class Driver {
    private Driver() {}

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
        if (pause != null) {
            Thread collector = new Thread(() -> collectEvery(pause));
            collector.setDaemon(true);
            collector.start();
        }
        for (String program : programs) {
            System.out.println("BEGIN " + program);
            try {
                Class.forName(program).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (InvocationTargetException e) {
                System.out.println("UNCAUGHT " + e.getCause());
                e.getCause().printStackTrace();
            }
            System.out.println("END " + program);
        }
    }
}
