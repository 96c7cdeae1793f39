import java.util.stream.IntStream;
import sunda.Offload;
import sunda.Sunda;

/** ApiTest compiles this against sunda.jar. Its results go to stdout, and what it learns about Sunda to stderr. */
public class ApiUser {
    static void plain() {
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> i * i).sum());
    }

    @Offload
    static void asked() {
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> i + 1).sum());
    }

    @Offload(false)
    static void forbidden() {
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> i - 1).sum());
    }

    public static void main(String[] args) {
        Sunda.runOn("CPU", () -> {
            Sunda.runOnJvm(ApiUser::plain);
            plain();
        });
        Sunda.runSplit("cpu:mirrored", 0.25, ApiUser::plain);
        plain();
        asked();
        Sunda.runOn("cpu", ApiUser::forbidden);
        try {
            Sunda.runOn("tpu", () -> { });
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
        }
        System.err.println(Sunda.isActive() + " " + Sunda.devices().stream().map(Sunda.Device::name).toList());
        for (Sunda.Site site : Sunda.sites()) {
            boolean isForbidden = site.declined() != null && site.declined().contains("@Offload(false)");
            System.err.println(site.calls() + " " + site.itemsOnDevice() + " " + site.itemsOnJvm() + " " + isForbidden);
        }
    }
}
