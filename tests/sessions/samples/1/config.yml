{
  "prices": {
    "scripted/model": {
      "input": 2
    }
  }
}
