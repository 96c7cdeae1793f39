package sunda.test;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What a finished process left. */
public record Output(int exitCode, String stdout, String stderr) {
    private static final int LOGGED_CHARACTERS = 8000;

    /** Runs any command, such as the launcher, to its end. */
    public static Output of(String... command) throws IOException, InterruptedException {
        return of(List.of(command), Map.of(), Duration.ofMinutes(2));
    }

    public static Output of(List<String> command, Map<String, String> environment, Duration limit)
            throws IOException, InterruptedException {
        Path out = Files.createTempFile(Path.of(""), "stdout", ".txt");
        Path err = Files.createTempFile(Path.of(""), "stderr", ".txt");
        ProcessBuilder builder = new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
        builder.environment().putAll(environment);
        System.out.println("$ " + String.join(" ", command));
        Process process = builder.start();
        try {
            process.getOutputStream().close();
            boolean ended = process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS);
            Check.that(ended, "still running after " + limit.toSeconds() + " s; stderr:\n" + read(err));
        } finally {
            process.destroyForcibly();
        }
        Output output = new Output(process.exitValue(), read(out), read(err));
        System.out.print(output.stderr.substring(0, Math.min(output.stderr.length(), LOGGED_CHARACTERS)));
        return output;
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    }

    public Output assertSuccess() {
        Check.that(exitCode == 0, "exit code " + exitCode + "\nstdout:\n" + stdout + "\nstderr:\n" + stderr);
        return this;
    }

    /** Asserts the same standard output as {@code expected}, and names the first line that differs. */
    public Output assertPrintedAs(Output expected, String who) {
        List<String> want = expected.stdout.lines().toList();
        List<String> got = stdout.lines().toList();
        for (int line = 0; line < Math.min(want.size(), got.size()); line++) {
            Check.equal(want.get(line), got.get(line), who + ", output line " + (line + 1));
        }
        Check.equal(expected.stdout, stdout, who + ", output");
        return this;
    }
}
