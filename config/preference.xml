<View>
  <!-- Map these choices to sides under [projects.ID.questions.preference], as crowdjury.toml shows. -->
  <Text name="prompt" value="$prompt"/>
  <View style="display: grid; grid-template-columns: 1fr 1fr; gap: 1em">
    <View><Header value="A"/><Text name="answer1" value="$answer1"/></View>
    <View><Header value="B"/><Text name="answer2" value="$answer2"/></View>
  </View>
  <Choices name="preference" toName="prompt" choice="single-radio" showInline="true" required="true">
    <Choice value="A much better"/>
    <Choice value="A better"/>
    <Choice value="Tie"/>
    <Choice value="B better"/>
    <Choice value="B much better"/>
    <Choice value="Both bad"/>
  </Choices>
</View>
