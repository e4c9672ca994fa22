<View>
  <Header value="Is the ring broken?"/>
  <Image name="image" value="$image" maxWidth="420px"/>
  <Choices name="ring" toName="image" choice="single-radio" showInline="true" required="true">
    <Choice value="Broken"/>
    <Choice value="Whole"/>
  </Choices>
</View>
