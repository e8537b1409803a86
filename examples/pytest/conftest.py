import kuntur

kuntur.stand_in()  # Before any test imports htcondor2.
