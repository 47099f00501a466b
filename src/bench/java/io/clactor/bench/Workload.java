package io.clactor.bench;

import java.util.List;

/** Something to measure, with the rows that it reports. */
interface Workload {
  /** What it reports, so that a failure can be booked against each row that is missing. */
  List<Target> targets();

  /** Measures, checks the results, and reports each row to the rig as soon as it is known. */
  void run(Rig rig) throws Exception;
}
