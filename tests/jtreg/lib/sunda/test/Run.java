package sunda.test;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** One run of a program under Sunda. */
public record Run(String device, Output output, Path reportFile) {
    public JsonObject report() throws IOException {
        return JsonParser.parseString(Files.readString(reportFile)).getAsJsonObject();
    }

    public List<Site> sites() throws IOException {
        return report().getAsJsonArray("sites").asList().stream().map(site -> new Site(device, site.getAsJsonObject())).toList();
    }

    /** The items of all sites together. */
    public Items items() throws IOException {
        return sites().stream().map(Site::items).reduce(new Items(device + " " + report(), 0, 0, 0), Items::plus);
    }

    /** The site at the line of the test's own file that ends with the comment {@code // site: LABEL}. */
    public Site site(String label) throws IOException {
        Path source = Path.of(System.getProperty("test.file"));
        List<String> lines = Files.readAllLines(source);
        int index = IntStream.range(0, lines.size()).filter(i -> lines.get(i).endsWith("// site: " + label)).findFirst()
                .orElseThrow(() -> new AssertionError("no line of " + source + " is labelled " + label));
        return siteNamed(source.getFileName() + ":" + (index + 1));
    }

    /** The site that the report calls {@code name}. */
    public Site siteNamed(String name) throws IOException {
        List<Site> sites = sites();
        return sites.stream().filter(site -> site.name().equals(name)).findFirst().orElseThrow(
                () -> new AssertionError(device + ": no site " + name + " among " + sites.stream().map(Site::name).toList()));
    }

    /** Asserts that there are sites, and that a device finished over 99% of the items of every one. */
    public Run assertEachSiteOffloaded() throws IOException {
        List<Site> sites = sites();
        Check.that(!sites.isEmpty(), device + ": the report has no sites");
        sites.forEach(site -> site.items().assertOffloaded());
        return this;
    }
}
