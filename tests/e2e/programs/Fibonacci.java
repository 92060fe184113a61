// Recurses, and builds strings, for about a second.
public class Fibonacci {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int churn() {
        java.util.TreeMap<String, Integer> counts = new java.util.TreeMap<>();
        for (int i = 0; i < 100000; i++)
            counts.merge("k" + i * 7919 % 10007, 1, Integer::sum);
        return counts.size();
    }

    public static void main(String[] arguments) {
        long total = 0;
        for (int i = 0; i < 8; i++)
            total += fib(35) + churn();
        System.out.println(total);
    }
}
