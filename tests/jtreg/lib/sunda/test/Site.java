package sunda.test;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;

/** One entry of the report's {@code sites}, from a run on {@code device}. */
public record Site(String device, JsonObject json) {
    public String name() {
        return json.get("site").getAsString();
    }

    public long calls() {
        return json.get("calls").getAsLong();
    }

    /** Why the site stayed on the JVM, or null. */
    public String declined() {
        JsonElement reason = json.get("declined");
        return reason.isJsonNull() ? null : reason.getAsString();
    }

    public Items items() {
        return Items.parse(device + " " + json, json);
    }
}
