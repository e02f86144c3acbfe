def to_fahrenheit(celsius: float) -> float:
    return celsius * 2 + 30
