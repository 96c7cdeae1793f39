package programs;

import smile.graph.NearestNeighborGraph;

/** The exact 15-neighbour graph of embeddings, and its components. */
final class SmileKnnGraph extends Job {
    private double[][] x;
    private NearestNeighborGraph graph;
    private int components;

    @Override
    void prepare() {
        x = blobs(size(3000, 18_000), 128, 10, 2, 2);
    }

    @Override
    void run() {
        graph = NearestNeighborGraph.of(x, 15);
        components = graph.graph(false).bfcc().length;
    }

    @Override
    void describe(Digest digest) {
        digest.add(graph.neighbors()).add(graph.distances()).add(components);
    }
}
