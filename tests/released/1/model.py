def brightest(frame):
    return frame[0].max()
