package io.clactor.graph;

import io.clactor.command.Command;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a graph's builder declared and checked, shared by all the graphs bound from it. */
record Recipe(
    List<Node> nodes, Map<String, Node> byName, Set<String> uninitialized, List<Step> steps) {

  /** Makes one command of a call. */
  interface Step {
    /**
     * Makes the command.
     *
     * @param arguments each node's device buffer or parameter value
     */
    Command command(Values values, Object[] arguments);
  }

  Node node(String name) {
    Node node = byName.get(name);
    if (node == null) {
      throw new IllegalArgumentException(
          "the graph has nothing named \"" + name + "\"; it has " + nodes);
    }
    return node;
  }
}
