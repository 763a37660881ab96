# The words of the sheet that an expert gets, by language. Any other language gets English.
en:
  title: What would you ask of each document?
  instructions:
    - A researcher plans to read the same facts out of every document in a large collection. Their request follows, with their answers to some clarifying questions.
    - Write down the questions that you would want answered about each single document, for this research to succeed. Aim for 15 to 30, or more.
    - Let each question ask for one fact that one document can state, and put each on a line of its own, at the end of this sheet.
    - Work alone, and look at no schema for this problem, nor at anyone else's questions, until you have finished.
  request: Request
  asked: Asked
  answered: Answered
  header: Your questions
pl:
  title: O co warto zapytać każdy dokument?
  instructions:
    - Badacz chce odczytać te same informacje z każdego dokumentu w dużym zbiorze. Poniżej znajduje się opis badania oraz odpowiedzi na pytania doprecyzowujące.
    - Prosimy zapisać pytania, na które trzeba odpowiedzieć dla każdego dokumentu z osobna, aby badanie się powiodło. Prosimy o 15 do 30 pytań lub więcej.
    - Każde pytanie powinno dotyczyć jednej informacji, którą można znaleźć w jednym dokumencie. Każde prosimy wpisać w osobnym wierszu na końcu tego arkusza.
    - Prosimy pracować samodzielnie i do zakończenia pracy nie zaglądać do żadnego schematu dla tego problemu ani do pytań innych osób.
  request: Opis badania
  asked: Zapytano
  answered: Odpowiedź
  header: Pytania
