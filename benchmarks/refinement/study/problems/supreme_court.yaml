# Model-written.
request: |
  It is often said that textualism has pushed legislative history out of the Supreme Court, yet the Justices keep citing committee reports and floor debates. I want to find out whether that material still does any real work in statutory cases or only decorates a conclusion already reached from the text. I am also curious whether it has become mainly a tool of dissenters, and when its use provokes an open quarrel about method.
language: en
corpus: supreme_court
dialogue:
  - question: |
      Which decisions fall within the study?
    answer: |
      Any decision interpreting a federal statute in which at least one opinion relies on legislative history or expressly declines to. Materials on the framing of the Constitution and the history of state laws are outside it.
  - question: |
      What do you count as legislative history?
    answer: |
      Committee and conference reports, floor statements, hearings, and earlier or rejected versions of a bill, and I want to know which kinds are used. Comparing the statute with its previously enacted versions is something else, which textualists happily do, so do not lump it in.
  - question: |
      Is the unit the case or the individual opinion?
    answer: |
      The case, with the majority or plurality opinion at the center. What concurrences and dissents do with the history should be kept separate from what the Court does, and the syllabus is not part of anyone's reasoning.
  - question: |
      How would you tell real reliance from decoration?
    answer: |
      By the role the opinion itself gives it: resolving an acknowledged ambiguity is different from confirming a reading already called plain, or from merely answering the losing side's citations. Whether the Court says the text is clear matters a good deal to me.
  - question: |
      What will you do with the results?
    answer: |
      It is a descriptive paper comparing use across Terms, fields of law, and unanimous versus divided decisions. I also want to pull out for close reading the cases where the two sides draw opposite lessons from the history, or a Justice refuses to join the passage that cites it.
