import java.util.stream.IntStream;

/** Threads, garbage, a child process, and the errors that the JVM finds by way of SIGSEGV. */
public class Workers {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static int lengthOrZero(String text) {
        try {
            return text.length();
        } catch (NullPointerException error) {
            return 0;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 2_000_000).parallel()
            .map(number -> lengthOrZero(number % 500_000 == 499_999 ? null : "n" + number)).sum());
        try {
            descend(0);
        } catch (StackOverflowError error) {
            System.out.println("overflow");
        }
        System.out.println(new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("finished")));
        System.exit(2);
    }
}
