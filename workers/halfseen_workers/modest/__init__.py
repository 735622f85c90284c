"""MODEST: Štruc, Križaj and Dobrišek, "Modest face recognition" (2015), section 2."""
