"""Classification, calibration and regression. Those of a score and a 0/1 label serve frames too."""
