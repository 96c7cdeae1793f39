package sunda.test;

import com.google.gson.JsonObject;

/** Where the items of one site, or of a whole run, were finished. {@code of} names them in a failure. */
public record Items(String of, long device, long resumed, long jvm) {
    static Items parse(String of, JsonObject site) {
        JsonObject items = site.getAsJsonObject("items");
        return new Items(of, items.get("device").getAsLong(), items.get("resumed").getAsLong(), items.get("jvm").getAsLong());
    }

    Items plus(Items other) {
        return new Items(of, device + other.device, resumed + other.resumed, jvm + other.jvm);
    }

    public long total() {
        return device + resumed + jvm;
    }

    /** A device finished over 99% of the items. */
    public Items assertOffloaded() {
        return assertDeviceShareAbove(0.99);
    }

    public Items assertDeviceShareAbove(double share) {
        Check.that(device > share * total(), "expected over " + share + " of the items to finish on a device: " + this);
        return this;
    }

    /** Some items began on a device and were finished by the JVM. */
    public Items assertSomeResumed() {
        Check.that(resumed > 0, "expected resumed items: " + this);
        return this;
    }

    /** No item began on a device. */
    public Items assertNotOffloaded() {
        Check.that(device + resumed == 0, "expected all items on the JVM: " + this);
        return this;
    }

    public Items assertExactly(long onDevice, long resumedByJvm, long leftToJvm) {
        Check.equal(new Items(of, onDevice, resumedByJvm, leftToJvm), this, "items");
        return this;
    }
}
