import java.io.*;
import java.util.*;

/** Compiled once, so that the parts of javac that a typical solution needs can be archived. */
public class Prelude {
    public static void main(String[] args) throws IOException {
        Scanner in = new Scanner(new BufferedReader(new InputStreamReader(System.in)));
        List<long[]> rows = new ArrayList<>();
        while (in.hasNext()) rows.add(new long[] {in.nextLong()});
        rows.sort((one, other) -> Long.compare(one[0], other[0]));
        for (long[] row : rows) System.out.println("row " + row[0]);
    }
}
