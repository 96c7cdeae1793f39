package sunda.test;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A program to run in fresh JVMs, with and without Sunda. Set it up first: the stock JVM's output is taken once. */
public final class Launch {
    private final String mainClass;
    private final List<String> arguments = new ArrayList<>();
    // Without this flag the stock JVM's exceptions lose message and trace at a moment that depends on its JIT.
    private final List<String> flags = new ArrayList<>(List.of("-XX:-OmitStackTraceInFastThrow"));
    private final List<String> classPath = new ArrayList<>(List.of(System.getProperty("test.class.path")));
    private final Map<String, String> switches = new LinkedHashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private Path agent = Machine.agent();
    private Path jdk = Machine.jdk();
    private Duration limit = Duration.ofMinutes(2);
    private Output stock;

    private Launch(String mainClass) {
        this.mainClass = mainClass;
        switches("GPUOffloadPolicy=always", "GPUOffloadCache=off");
    }

    public static Launch of(Class<?> mainClass, String... arguments) {
        return of(mainClass.getName(), arguments);
    }

    public static Launch of(String mainClass, String... arguments) {
        Launch launch = new Launch(mainClass);
        launch.arguments.addAll(List.of(arguments));
        return launch;
    }

    /** Options for both JVMs, such as {@code -XX:+UseSerialGC}. */
    public Launch flags(String... more) {
        flags.addAll(List.of(more));
        return this;
    }

    /** Sunda's switches, such as {@code +TraceGPUOffload}. One with a value replaces an earlier one of its name. */
    public Launch switches(String... more) {
        for (String setting : more) switches.put(setting.split("=", 2)[0], setting);
        return this;
    }

    public Launch classPath(String... more) {
        classPath.addAll(List.of(more));
        return this;
    }

    public Launch environment(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public Launch agent(Path library) {
        agent = library;
        return this;
    }

    public Launch jdk(Path home) {
        jdk = home;
        return this;
    }

    public Launch limit(Duration forOneJvm) {
        limit = forOneJvm;
        return this;
    }

    public Output stock() throws IOException, InterruptedException {
        if (stock == null) stock = java(List.of());
        return stock;
    }

    /** Runs under Sunda and asserts nothing. */
    public Run on(String device) throws IOException, InterruptedException {
        Path report = Files.createTempDirectory(Path.of(""), "run").toAbsolutePath().resolve("report.json");
        String options = "GPUOffloadDevice=" + device + ",GPUOffloadReport=" + report + "," + String.join(",", switches.values());
        return new Run(device, java(List.of("-agentpath:" + agent + "=" + options)), report);
    }

    /** Runs under Sunda and asserts that it succeeds, as the stock JVM does, with the same standard output. */
    public Run compareOn(String device) throws IOException, InterruptedException {
        Check.that(!stock().assertSuccess().stdout().isEmpty(), mainClass + " prints nothing to compare");
        Run run = on(device);
        run.output().assertSuccess().assertPrintedAs(stock(), device);
        return run;
    }

    public List<Run> compareOnEachDevice() throws IOException, InterruptedException {
        List<Run> runs = new ArrayList<>();
        for (String device : Machine.devices()) runs.add(compareOn(device));
        return runs;
    }

    private Output java(List<String> agentOption) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(jdk.resolve("bin/java").toString()));
        command.addAll(flags);
        command.addAll(agentOption);
        command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath), mainClass));
        command.addAll(arguments);
        return Output.of(command, environment, limit);
    }
}
