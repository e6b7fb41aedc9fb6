// Ends the output with the line that scripts/test adds up.

export default class Count {
  onBegin(_config, suite) {
    this.suite = suite;
  }

  onEnd() {
    const count = (outcome) =>
      this.suite.allTests().filter((it) => it.outcome() === outcome).length;
    console.log(`${count("expected")} passed, ${count("unexpected")} failed`);
  }
}
