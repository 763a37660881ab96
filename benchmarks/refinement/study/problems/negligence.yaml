# Model-written.
request: |
  I am studying what happens when defendants in negligence suits blame the injured person. My suspicion is that the move from contributory negligence to comparative fault helped plaintiffs less than is usually claimed, because judges still find ways to treat the plaintiff's own carelessness as the end of the case. I would like to know what kinds of conduct get held against plaintiffs, what it costs them, and how willing appellate courts are to disturb that assessment.
language: en
corpus: negligence
dialogue:
  - question: |
      Which opinions should count: any that mention the plaintiff's fault, or only those where it is in dispute?
    answer: |
      Those where the fault of the injured person, including a decedent, was actually decided at some stage or argued on appeal. A bare mention in the pleadings is not enough, and neither is apportionment only among defendants.
  - question: |
      Should neighboring doctrines such as assumption of risk or failure to mitigate be included?
    answer: |
      Yes for assumption of risk and for arguments that the plaintiff was the sole proximate cause, since that is where I think the old bar survives, but I need to tell them apart. Failure to mitigate after the injury is a different matter and can be left out.
  - question: |
      What is the unit of analysis when there are several plaintiffs or separate opinions?
    answer: |
      One record per appeal, following the majority. If several people were hurt, take the one whose conduct the court discusses most.
  - question: |
      Which outcomes matter most to you?
    answer: |
      Whether the plaintiff's recovery was barred, reduced or left intact, and by what percentage if one is given. I also care whether a judge or a jury made that call and whether it survived the appeal, which is not always the same as the judgment being affirmed.
  - question: |
      What comparisons do you plan to make with the coded data?
    answer: |
      Mostly cross-tabulations for a law review article, comparing the fault regime the court applied across states and types of accident. I would also like to see whether children, workers following orders and people acting in an emergency really get the leniency the doctrine promises.
