# Model-written.
request: |
  Badam, na ile polskie sądy powszechne rzeczywiście kontrolują opinie biegłych, a na ile po prostu przejmują ich wnioski. Mam wrażenie, że ocena opinii sprowadza się często do formułki o jej rzetelności i logiczności, a strona, która się z biegłym nie zgadza, ma niewielkie szanse na powołanie kolejnego. Chcę ustalić, w jakich okolicznościach kwestionowanie opinii przynosi skutek i jak sądy uzasadniają, że dały jej wiarę albo od niej odstąpiły.
language: pl
corpus: polish_courts
dialogue:
  - question: |
      Czy badanie ma objąć wszystkie rodzaje spraw, czy tylko cywilne?
    answer: |
      Wszystkie, bo chcę porównać sprawy cywilne, karne i ubezpieczeniowe przeciwko ZUS. Warunek jest taki, że w sprawie przeprowadzono dowód z opinii biegłego albo sąd rozstrzygał o takim wniosku; sama wzmianka o wynagrodzeniu biegłego w kosztach nie wystarcza.
  - question: |
      Co ma być jednostką analizy, jeżeli w sprawie wydano kilka opinii?
    answer: |
      Orzeczenie. Przy kilku opiniach liczy się ta, o którą toczył się główny spór, a gdy sporu nie było, ta najważniejsza dla rozstrzygnięcia. Chcę jednak wiedzieć, czy biegli różnili się we wnioskach.
  - question: |
      Co należy uznać za skuteczne zakwestionowanie opinii?
    answer: |
      Widzę tu stopnie: od wezwania biegłego do wyjaśnień lub opinii uzupełniającej, przez powołanie innego biegłego, po odrzucenie wniosków opinii w części lub w całości. Nie utożsamiam tego z wygraniem sprawy, choć ciekawi mnie, czy jedno idzie w parze z drugim.
  - question: |
      Jak traktować orzeczenia odwoławcze, które streszczają ocenę dokonaną w pierwszej instancji?
    answer: |
      Interesuje mnie przede wszystkim stanowisko sądu, który wydał dane orzeczenie, i nie wolno go mylić z referowanymi poglądami sądu niższej instancji ani skarżącego. Jeśli sąd odwoławczy ocenił opinię inaczej niż pierwsza instancja, to dla mnie ważna informacja.
  - question: |
      Do czego posłużą wyniki i jakie zależności mają zostać sprawdzone?
    answer: |
      Do artykułu z prostymi zestawieniami ilościowymi. Chcę sprawdzić, czy skuteczność zależy od specjalności biegłego, od tego, kto i co zarzuca opinii, oraz od przedłożenia prywatnej ekspertyzy. Zależy mi też na odróżnieniu oceny szablonowej od takiej, w której sąd naprawdę analizuje rozumowanie biegłego.
