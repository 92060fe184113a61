package shop;

import java.lang.management.ManagementFactory;
import java.security.MessageDigest;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongUnaryOperator;

// Work MILLISECONDS PART...: runs each part for so much CPU time.
public class Work {
    static long partNs;
    static volatile long sink;
    static final Object lock = new Object();

    static long cpuNs() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    static long heavy(long x) {
        for (int i = 0; i < 30000; i++) x = x * 31 + (x >>> 7); // heavy
        return x;
    }

    static long light(long x) {
        for (int i = 0; i < 10000; i++) x = x * 31 + (x >>> 7); // light
        return x;
    }

    static long shares(long x) {
        x = heavy(x); // calls heavy
        return light(x); // calls light
    }

    // Tiny methods that are not inlined spend their time in prologues, epilogues and stubs.
    interface Shape { long area(long x); }
    static class Square implements Shape { public long area(long x) { return x * x; } }
    static class Circle implements Shape { public long area(long x) { return x * 3; } }
    static class Line implements Shape { public long area(long x) { return x + 1; } }
    static final Shape[] all = {new Square(), new Circle(), new Line()};

    static long measure(long x) {
        for (int i = 0; i < 3000; i++) x = all[i % 3].area(x);
        return x;
    }

    static long shapes(long x) { return measure(x); }

    static long descend(int depth, long x) {
        return depth == 0 ? light(x) : descend(depth - 1, x) + 1;
    }

    static long deep(long x) { return descend(1000, x); }

    static long fail(long x) { throw new IllegalStateException(); }

    static long exceptions(long x) {
        try {
            return fail(x);
        } catch (IllegalStateException expected) {
            return x + 1;
        }
    }

    static final byte[] from = new byte[1 << 16], to = new byte[1 << 16];

    static long stubs(long x) throws Exception {
        for (int i = 0; i < 30; i++) System.arraycopy(from, 0, to, i, from.length - i);
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update(to, 0, 4096);
        return x + digest.digest()[0];
    }

    static final LongUnaryOperator operator = x -> light(x);

    static long lambdas(long x) { return operator.applyAsLong(x); }

    static long apart(long x) { return x + 1; }

    static long after(long x) { return apart(x); }

    static long inlining(long x) { return after(heavy(x)); }

    static native long inC(long x);

    static long fromC(long x) { return light(x); }

    static long jni(long x) { return inC(x); }

    static long step(int part, long x) throws Exception {
        switch (part) {
            case 0: return shares(x);
            case 1: return shapes(x);
            case 2: return deep(x);
            case 3: return exceptions(x);
            case 4: return stubs(x);
            case 5: return lambdas(x);
            case 6: return inlining(x);
            default: return jni(x);
        }
    }

    static void repeat(String name) {
        int part = java.util.List.of("shares", "shapes", "deep", "exceptions", "stubs", "lambdas",
                                     "inlining").indexOf(name);
        try {
            for (long end = cpuNs() + partNs; cpuNs() < end; )
                for (int i = 0; i < 20; i++) sink = step(part, sink);
        } catch (Exception problem) {
            throw new AssertionError(problem);
        }
    }

    static native void napInC(long milliseconds);

    static void nap() throws Exception { Thread.sleep(partNs / 1000000); }

    static void await(CountDownLatch latch) throws Exception { latch.await(); }

    static void enter() { synchronized (lock) { sink++; } }

    static class Waiter extends Thread {
        final CountDownLatch latch;

        Waiter(CountDownLatch latch) { this.latch = latch; }

        public void run() {
            try {
                if (latch == null) enter(); else await(latch);
            } catch (Exception problem) {
                throw new AssertionError(problem);
            }
        }
    }

    static void waits() throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        synchronized (lock) {
            new Waiter(latch).start();
            new Waiter(null).start();
            nap();
            napInC(partNs / 1000000);
        }
        latch.countDown();
    }

    static native void keepInC(long bytes);

    static void leak() { keepInC(64 << 20); }

    static void wide\u00e9\ud842\udfb7\u4e16() { repeat("shares"); }

    static void threads() throws Exception {
        for (String name : new String[] {"order-pool-7-thread-12", "worker \u00e9\u4e16\ud83d\ude00",
                                         "a\ud83d\ude00 comes early in this name"}) {
            Thread thread = new Thread(() -> wide\u00e9\ud842\udfb7\u4e16(), name);
            thread.start();
            thread.join();
        }
    }

    static void yielding() {
        for (long end = System.nanoTime() + partNs; System.nanoTime() < end; Thread.yield())
            sink = shares(sink);
    }

    static void virtual() throws Exception {
        Runnable task = Work::yielding;
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
            .join();
    }

    public static void main(String[] arguments) throws Exception {
        partNs = Long.parseLong(arguments[0]) * 1000000;
        if (System.getProperty("natives") != null) System.load(System.getProperty("natives"));
        for (int i = 1; i < arguments.length; i++) {
            if (arguments[i].equals("waits")) waits();
            else if (arguments[i].equals("leak")) leak();
            else if (arguments[i].equals("threads")) threads();
            else if (arguments[i].equals("virtual")) virtual();
            else repeat(arguments[i]);
        }
        System.out.println("done");
    }
}
