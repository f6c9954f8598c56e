import java.io.*;
import java.math.*;
import java.util.*;
import java.util.stream.*;

/** Compiled and run once, to learn which classes javac and a typical solution need, so that they can be archived. */
public class Prelude {
    public static void main(String[] args) throws IOException {
        Scanner in = new Scanner(new BufferedInputStream(new ByteArrayInputStream("1 2 3.5 a b\n".getBytes())));
        List<long[]> rows = new ArrayList<>();
        while (in.hasNextLong()) rows.add(new long[] {in.nextInt(), in.nextLong()});
        rows.sort((one, other) -> Long.compare(one[0], other[0]));
        PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
        for (long[] row : rows) out.println("row " + row[0] + " " + rows.size());
        out.printf("%.6f %d %s%n", in.nextDouble(), BigInteger.TEN.pow(30), in.next() + in.nextLine());
        BufferedReader lines = new BufferedReader(new InputStreamReader(new ByteArrayInputStream("4 5\n6".getBytes())));
        int[] numbers = Arrays.stream(lines.readLine().split("\\s+")).mapToInt(Integer::parseInt).toArray();
        Arrays.sort(numbers);
        Map<String, Integer> counts = new TreeMap<>(Comparator.comparingInt(String::length));
        counts.merge(new StringTokenizer(lines.readLine()).nextToken(), new StreamTokenizer(lines).nextToken(), Math::max);
        out.println(new PriorityQueue<>(new LinkedList<>(new TreeSet<>(counts.values()))).poll());
        out.println(IntStream.of(numbers).mapToObj(String::valueOf).collect(Collectors.joining(" ")));
        out.flush();
    }
}
