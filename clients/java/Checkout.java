import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Acts and reports with the JDK alone, 17 or later: {@code java Checkout.java EXPERIMENT SUBJECT}.
 * It reads LONGARM_URL and LONGARM_KEY.
 */
public class Checkout {
    static final String URL = System.getenv().getOrDefault("LONGARM_URL", "http://127.0.0.1:8000");
    static final String KEY = System.getenv().getOrDefault("LONGARM_KEY", "");
    static final HttpClient HTTP = HttpClient.newHttpClient();

    /** The deadline for a whole call, including its retries. */
    static final Duration TIMEOUT = Duration.ofSeconds(5);
    static final int RETRIES = 2;

    /** A fallback decision has no id. */
    record Decision(String arm, String id) {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Decision decision = act(args[0], args[1], "control");
        System.out.println("Showing " + decision.arm());
        String order = UUID.randomUUID().toString();
        System.out.println("The report is " + feedback(decision, 12.5, order));
    }

    static Decision act(String experiment, String subject, String fallback)
            throws InterruptedException {
        // Every retry has this one id, and so gets the same decision.
        String request = "\"experiment\": %s, \"request_id\": \"%s\""
                .formatted(quoted(experiment), UUID.randomUUID());
        try {
            String answer = post("/act", "{%s, \"subject\": %s}".formatted(request, quoted(subject)));
            return new Decision(field(answer, "arm"), field(answer, "decision_id"));
        } catch (IOException outage) {
            System.err.println("Playing the fallback arm: " + outage.getMessage());
            withdraw(request);
            return new Decision(fallback, null);
        }
    }

    /**
     * Withdraws an unanswered request, or the server could credit outcomes to an arm nobody saw.
     */
    static void withdraw(String request) {
        new Thread(() -> {
            try {
                post("/withdraw", "{\"requests\": [{%s}]}".formatted(request));
            } catch (IOException | InterruptedException failure) {
                System.err.println("The act could not be withdrawn: " + failure.getMessage());
            }
        }).start();
    }

    /** An outage is thrown, so that the caller can keep the report and send it later. */
    static String feedback(Decision decision, double reward, String feedbackId)
            throws IOException, InterruptedException {
        if (decision.id() == null) {
            return "ignored";
        }
        // However often it is sent with this id, the report counts once.
        String body = "{\"decision_id\": %s, \"reward\": %s, \"feedback_id\": %s}"
                .formatted(quoted(decision.id()), reward, quoted(feedbackId));
        return field(post("/feedback", body), "status");
    }

    /** Throws IOException for an outage, and IllegalArgumentException for a wrong request. */
    static String post(String path, String body) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(URL + path))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body));
        if (!KEY.isEmpty()) {
            request.header("Authorization", "Bearer " + KEY);
        }
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        for (int failures = 0; ; failures++) {
            long pauseMillis = ThreadLocalRandom.current().nextLong(50, 100) << failures;
            String cause;
            // A request's own timeout would cover only the answer's headers.
            var sending = HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
            try {
                var response = sending.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                int status = response.statusCode();
                if (status == 200) {
                    return response.body();
                }
                if (status < 500 && status != 408 && status != 429) {
                    throw new IllegalArgumentException("Longarm refused this: " + response.body());
                }
                String wait = response.headers().firstValue("Retry-After").orElse("");
                pauseMillis += wait.matches("\\d{1,9}") ? 1000 * Long.parseLong(wait) : 0;
                cause = "the server answered " + status;
            } catch (ExecutionException | TimeoutException failure) {
                cause = failure.toString();
            } finally {
                sending.cancel(true);
            }
            long millisLeft = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
            if (failures == RETRIES || pauseMillis >= millisLeft) {
                throw new IOException(cause);
            }
            Thread.sleep(pauseMillis);
        }
    }

    // The JDK has no JSON library. In an application, use your own in place of what follows.

    /** A bracket, or a string with the colon that makes it a key. */
    static final Pattern TOKEN = Pattern.compile("[{}\\[\\]]|\"((?:[^\"\\\\]++|\\\\.)*+)\"(\\s*:)?");
    static final Pattern ESCAPE = Pattern.compile("\\\\(u....|.)");

    static String quoted(String text) {
        String escaped = Pattern.compile("[\"\\\\\\p{Cntrl}]").matcher(text)
                .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
        return '"' + escaped + '"';
    }

    /** The text under a key at the top level. A payload may have the same key further in. */
    static String field(String json, String key) throws IOException {
        Matcher token = TOKEN.matcher(json);
        for (int depth = 0; token.find(); ) {
            if (token.group(1) == null) {
                depth += "{[".contains(token.group()) ? 1 : -1;
            } else if (depth == 1 && token.group(2) != null && token.group(1).equals(key)
                    && token.find() && token.group(1) != null) {
                return ESCAPE.matcher(token.group(1))
                        .replaceAll(found -> Matcher.quoteReplacement(unescaped(found.group(1))));
            }
        }
        throw new IOException("the answer has no " + key);
    }

    static String unescaped(String code) {
        return code.length() > 1
                ? Character.toString(Integer.parseInt(code.substring(1), 16))
                : "bfnrt".contains(code) ? ("\\" + code).translateEscapes() : code;
    }
}
