<View>
  <Header value="Which photograph is sharper?"/>
  <Pairwise name="sharper" toName="left,right"/>
  <View style="display: grid; grid-template-columns: 1fr 1fr; gap: 1em">
    <Image name="left" value="$left_image"/>
    <Image name="right" value="$right_image"/>
  </View>
</View>
